// @generated: do not edit.
export * from "./stg/v1/admin_pb.js";
export * from "./stg/v1/learn_pb.js";
export * from "./stg/v1/memory_pb.js";
export * from "./stg/v1/options_pb.js";
export * from "./stg/v1/porting_pb.js";
export * from "./stg/v1/read_pb.js";
export * from "./stg/v1/recall_pb.js";
export * from "./stg/v1/resources_pb.js";
export * from "./stg/v1/skill_pb.js";
export * from "./stg/v1/write_pb.js";
