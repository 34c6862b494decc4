ARG BASE=bare

FROM --platform=$BUILDPLATFORM golang:1.26.8 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.release=$VERSION" -o /image/usr/local/bin/sqlserver ./cmd/sqlserver \
 && mkdir -p /image/docker-entrypoint-initdb.d /image/etc/mysql/conf.d /empty \
 && echo '!includedir /etc/mysql/conf.d/' >/image/etc/my.cnf

# The binary is static and has its own time zones, so it needs no system beneath it.
FROM scratch AS bare

# With --build-arg BASE=tools, init scripts and health checks have bash, mysql and mysqladmin.
FROM debian:bookworm-slim AS tools
RUN apt-get update && apt-get install -y --no-install-recommends default-mysql-client && rm -rf /var/lib/apt/lists/*

FROM $BASE
COPY --from=build /image /
COPY --from=build --chown=65532:65532 /empty /var/lib/percolite
COPY --from=build --chown=65532:65532 /empty /var/lib/mysql
COPY --from=build --chown=65532:65532 /empty /run/mysqld
# A server on a cluster has no data directory, and spills rows here.
COPY --from=build --chown=65532:65532 /empty /tmp
USER 65532:65532
VOLUME /var/lib/percolite
EXPOSE 4000 3306
ENTRYPOINT ["/usr/local/bin/sqlserver", "--datadir=/var/lib/percolite", "--mounted-datadir=/var/lib/mysql", \
    "--bind-address=0.0.0.0", "--extra-port=3306", "--socket=/run/mysqld/mysqld.sock", \
    "--defaults-extra-file=/etc/my.cnf", "--initdb-dir=/docker-entrypoint-initdb.d"]
