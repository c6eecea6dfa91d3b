from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models


class Order(models.Model):
    id = models.UUIDField(primary_key=True)  # the client chooses it, so that it can send it again
    cents = models.IntegerField(validators=[MinValueValidator(1), MaxValueValidator(1_000_000)])
    status = models.TextField(default="placed")
    checkout_id = models.TextField()
