FROM python:3.11-slim AS build
# The CPU build of torch. docker-compose.gpu.yml leaves the index empty, and gets PyPI's.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN python -m venv /opt/rubricator
WORKDIR /source
COPY constraints.txt ./
RUN /opt/rubricator/bin/pip install --no-cache-dir --constraint constraints.txt ${TORCH_INDEX:+--index-url $TORCH_INDEX} torch
COPY pyproject.toml README.md ./
COPY annotator annotator
COPY mlbackend mlbackend
COPY rubricator rubricator
COPY static static
COPY templates templates
RUN /opt/rubricator/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
RUN useradd --uid 1000 --create-home rubricator && install -d -o rubricator -g rubricator -m 700 /data
COPY --from=build /opt/rubricator /opt/rubricator
ENV PATH=/opt/rubricator/bin:$PATH RUBRICATOR_HOME=/data HF_HOME=/data/huggingface PYTHONUNBUFFERED=1
USER 1000
WORKDIR /home/rubricator
VOLUME /data
EXPOSE 8000
CMD ["rubricator", "serve", "--host", "0.0.0.0"]
