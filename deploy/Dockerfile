# From the repository's root: docker build --file deploy/Dockerfile --tag zygote .
FROM python:3.14-slim-trixie

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 ZYGOTE_HOME=/data

# The dependencies have a layer of their own, which a change to the code leaves as it is.
COPY requirements.txt /src/
RUN pip install --requirement /src/requirements.txt
COPY . /src/
RUN pip install /src && useradd --uid 1000 --create-home zygote && install --directory --owner zygote --mode 700 /data

USER zygote
WORKDIR /data
VOLUME /data
EXPOSE 7891
ENTRYPOINT ["zygote"]
CMD ["serve", "--host", "0.0.0.0"]
