from django.core.wsgi import get_wsgi_application

import webapp.celery  # noqa: F401  (pages send jobs through this app)

application = get_wsgi_application()
