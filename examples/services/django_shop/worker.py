"""perdure worker django_shop.worker:TASKS"""

import django

django.setup()  # before anything imports a model

from django_shop.jobs import TASKS as TASKS  # noqa: E402
