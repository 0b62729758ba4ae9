from django.db import models


class Exchange(models.Model):
    question = models.TextField()
    answer = models.TextField()


class Flag(models.Model):
    exchange = models.OneToOneField(Exchange, models.CASCADE)
    score = models.FloatField()
    summary = models.TextField()
