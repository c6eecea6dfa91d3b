# The image of compose.yaml's worker and console.
FROM python:3.13-slim

COPY . /perdure
RUN pip install --no-cache-dir '/perdure[web,models]'

USER nobody
WORKDIR /app
ENV PYTHONUNBUFFERED=1
ENTRYPOINT ["perdure"]
