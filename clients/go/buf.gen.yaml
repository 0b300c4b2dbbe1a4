version: v2
plugins:
  - local: [go, tool, protoc-gen-go]
    out: .
    opt: module=stg-daemon/clients/go
  - local: [go, tool, protoc-gen-go-grpc]
    out: .
    opt: module=stg-daemon/clients/go
managed:
  enabled: true
  override:
    - file_option: go_package
      value: stg-daemon/clients/go/stgv1
