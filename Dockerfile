FROM python:3.13-slim

COPY requirements.txt /source/
RUN pip install --no-cache-dir --requirement /source/requirements.txt
COPY . /source
RUN pip install --no-cache-dir --no-deps /source && rm -r /source \
    && useradd --system lumibase && install -d -o lumibase -m 700 /data

USER lumibase
ENV LUMIBASE_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["lumibase"]
CMD ["serve", "--host", "0.0.0.0"]
