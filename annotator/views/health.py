from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

from annotator.services.running import health


@login_not_required
@never_cache
def state(request: HttpRequest) -> JsonResponse:
    found = health.checks()
    return JsonResponse(found, status=200 if all(found.values()) else 503)
