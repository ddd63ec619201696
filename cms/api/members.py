from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from cms.actions import invitations, members, resets
from cms.actions.members import Member
from cms.api.base import ManagementView, listing, reply


def _member(member: Member) -> dict[str, Any]:
    about = {"id": member.id, "email": member.email, "name": member.name, "role": member.role}
    return about | {"status": member.status, "expiresAt": member.expires_at}


def _sent(link: str) -> dict[str, Any]:
    return {"mailed": not link, **({"link": link} if link else {})}


class Members(ManagementView):
    def get(self, request: Request) -> Response:
        return listing([_member(member) for member in members.members_of(self.actor)])

    def post(self, request: Request) -> Response:
        invitation, link = invitations.invite(self.actor, self.body)
        return reply(_member(Member.of(invitation)) | _sent(link), 201)


class OneMember(ManagementView):
    def patch(self, request: Request, id: str) -> Response:
        return reply(_member(members.change_role(self.actor, id, self.body)))

    def delete(self, request: Request, id: str) -> Response:
        members.remove_member(self.actor, id)
        return Response(status=204)


class ResetPassword(ManagementView):
    def post(self, request: Request, id: str) -> Response:
        return reply(_sent(resets.for_member(self.actor, id)))
