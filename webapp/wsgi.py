from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

import webapp.celery  # noqa: F401  (pages send jobs through this app)

application = get_wsgi_application()
get_resolver().reverse_dict  # noqa: B018  (loads the pages before anyone asks for one)
