FROM --platform=$BUILDPLATFORM golang:1.26.8 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.release=$VERSION" -o /image/usr/local/bin/sqlserver ./cmd/sqlserver \
 && mkdir /image/docker-entrypoint-initdb.d /empty

# The binary is static and has its own time zones, so it needs no system beneath it.
FROM scratch
COPY --from=build /image /
COPY --from=build --chown=65532:65532 /empty /var/lib/percolite
# A server on a cluster has no data directory, and spills rows here.
COPY --from=build --chown=65532:65532 /empty /tmp
USER 65532:65532
VOLUME /var/lib/percolite
EXPOSE 4000
ENTRYPOINT ["/usr/local/bin/sqlserver", "--datadir=/var/lib/percolite", "--bind-address=0.0.0.0", "--initdb-dir=/docker-entrypoint-initdb.d"]
