FROM python:3.11-slim

# PyPI's torch brings CUDA's libraries, several GB of them. The GPU worker needs those.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/src/constraints.txt PYTHONUNBUFFERED=1
COPY constraints.txt /src/
RUN pip install torch --index-url "$TORCH_INDEX"
COPY . /src
RUN pip install /src && python -m spacy download en_core_web_sm

RUN useradd --create-home --uid 1000 relsift && install -d -m 700 -o relsift /data /models
USER relsift
ENV RELSIFT_HOME=/data HF_HOME=/models RELSIFT_LOG=json
EXPOSE 8000
CMD ["relsift", "serve", "--host", "0.0.0.0"]
