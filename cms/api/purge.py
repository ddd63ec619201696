from rest_framework.request import Request
from rest_framework.response import Response

from cms.actions import purging
from cms.api.base import ManagementView, reply


class Purge(ManagementView):
    def post(self, request: Request) -> Response:
        return reply(purging.purge(self.actor, self.body))
