# The dryad tool and the samples. From the repository's root:
#
#   docker build -f deploy/Dockerfile -t dryadnet:0.1.0 .
ARG BASE=ubuntu:26.04

FROM ${BASE} AS build
RUN apt-get update \
  && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates dotnet-sdk-10.0
WORKDIR /src
COPY . .
RUN dotnet publish src/Cli -o /opt/dryadnet/cli \
  && for sample in WordCount Terasort PageRank; do dotnet publish "samples/$sample" -o /opt/dryadnet/samples || exit; done \
  && cp -r docs LICENSE src/Cli/THIRD-PARTY-NOTICES.txt /opt/dryadnet

FROM ${BASE}
# A new named volume takes the owner of the folder that it is mounted on.
RUN apt-get update \
  && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends aspnetcore-runtime-10.0 ca-certificates tzdata \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --uid 10001 --user-group --home-dir /tmp --no-create-home dryadnet \
  && install -d -o dryadnet -g dryadnet -m 700 /var/lib/dryadnet /scratch /shared \
  && ln -s /opt/dryadnet/cli/DryadNet.Cli /usr/local/bin/dryad
COPY --from=build /opt/dryadnet /opt/dryadnet
USER 10001:10001
EXPOSE 7440 7441 7442 7443
ENTRYPOINT ["dryad"]
CMD ["--help"]
