"""The API's tables and attributes, and the discovery document that describes them."""

API = "/arvados/v1/"
HOME = "zzzzz"  # records with another prefix are those of a cluster in its federation

_COMMON = "uuid owner_uuid created_at modified_at modified_by_user_uuid etag"
_TRASHABLE = "name description properties trash_at delete_at is_trashed"
_RUNNABLE = """command container_image cwd environment mounts output_path output_glob priority
    runtime_constraints scheduling_parameters state output_storage_classes output_properties
    service published_ports"""
_OWN_ATTRIBUTES = {
    "container_requests": f"""{_RUNNABLE} container_count container_count_max container_uuid
        description expires_at filters log_uuid name output_name output_uuid output_ttl
        properties requesting_container_uuid use_existing cumulative_cost""",
    "containers": f"""{_RUNNABLE} exit_code finished_at locked_by_uuid log output progress
        runtime_status started_at auth_uuid runtime_user_uuid runtime_auth_scopes lock_count
        gateway_address interactive_session_started cost subrequests_cost""",
    "collections": f"""{_TRASHABLE} portable_data_hash manifest_text replication_desired
        storage_classes_desired version current_version_uuid file_count file_size_total""",
    "groups": f"{_TRASHABLE} group_class frozen_by_uuid",
    "users": "full_name username is_active",
    "links": "name link_class head_uuid tail_uuid properties",
    "logs": "id object_uuid object_owner_uuid event_at event_type summary properties",
}
ATTRIBUTES = {table: f"{_COMMON} {own}".split() for table, own in _OWN_ATTRIBUTES.items()}
KINDS = {
    "container_requests": "arvados#containerRequest",
    "containers": "arvados#container",
    "collections": "arvados#collection",
    "groups": "arvados#group",
    "users": "arvados#user",
    "links": "arvados#link",
    "logs": "arvados#log",
}
DEFAULTS = {
    "command": [],
    "container_count": 1,
    "cost": 0,
    "created_at": "2025-01-01T00:00:00Z",
    "cumulative_cost": 0,
    "environment": {},
    "etag": "",
    "group_class": "project",
    "mounts": {},
    "output_properties": {},
    "owner_uuid": "zzzzz-tpzed-000000000000000",
    "priority": 0,
    "properties": {},
    "published_ports": {},
    "runtime_constraints": {},
    "runtime_status": {},
    "scheduling_parameters": {},
    "storage_classes_desired": ["default"],
    "subrequests_cost": 0,
}


class Refusal(Exception):
    """An answer with an HTTP error status."""

    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


def _method(path, **types):
    parameters = {name: {"type": kind, "location": "query"} for name, kind in types.items()}
    if "{uuid}" in path:
        parameters["uuid"] = {"type": "string", "location": "path", "required": True}
    return {
        "id": f"arvados.{path}",
        "path": path,
        "httpMethod": "GET",
        "parameters": parameters,
        "response": {"$ref": "Record"},
    }


def _table_methods(table):
    trash = {} if table in ("containers", "logs") else {"include_trash": "boolean"}
    paging = {"limit": "integer", "offset": "integer", "count": "string", "cluster_id": "string"}
    with_body = {"request": {"$ref": "Record"}}
    record = table + "/{uuid}"
    return {
        "get": _method(record, select="array", **trash),
        "current": _method(table + "/current"),
        "create": {
            **_method(table, ensure_unique_name="boolean"),
            "httpMethod": "POST",
            **with_body,
        },
        "update": {**_method(record), "httpMethod": "PUT", **with_body},
        "list": _method(table, filters="array", order="array", select="array", **paging, **trash),
    }


def discovery(root_url):
    resources = {
        "configs": {"get": _method("config")},
        "keep_services": {"accessible": _method("keep_services/accessible")},
        **{table: _table_methods(table) for table in ATTRIBUTES},
    }
    return {
        "name": "arvados",
        "version": "v1",
        "rootUrl": root_url,
        "servicePath": API[1:],
        "baseUrl": root_url + API[1:],
        "uuidPrefix": "zzzzz",
        "revision": "20250402",
        "schemas": {"Record": {"id": "Record", "type": "object"}},
        "resources": {name: {"methods": methods} for name, methods in resources.items()},
    }
