// Sends one file to the view `admin:media_upload`. It uses XMLHttpRequest because fetch reports no upload progress.

// Resolves to the asset, or rejects with a message for the editor. `onProgress` gets a fraction from 0 to 1.
export function uploadFile(url, csrfToken, file, { parameters = {}, onProgress = () => {} } = {}) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `${url}?${new URLSearchParams({ name: file.name, ...parameters })}`);
    request.responseType = "json";
    request.setRequestHeader("X-CSRFToken", csrfToken);
    request.upload.onprogress = ({ loaded, total }) => onProgress(total ? loaded / total : 1);
    request.onerror = () => reject(new Error("The upload was interrupted."));
    request.onload = () => {
      if (request.status === 201) return resolve(request.response.data);
      const reasons = request.response?.errors?.map(({ message }) => message).join(" ");
      const bare = request.status === 413 ? "A proxy refused the file as too large." : "The upload failed. Reload and try again.";
      reject(new Error(reasons || bare));
    };
    request.send(file);
  });
}
