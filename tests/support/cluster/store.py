"""The cluster's records and collections, loaded from a folder."""

import json
import secrets

from .keep import locator
from .queries import selected, timestamp
from .schema import ATTRIBUTES, DEFAULTS, HOME, KINDS, Refusal

ATTEMPT = "log for container "


def read_tree(root):
    paths = (path for path in root.rglob("*") if path.is_file())
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}


def subtree(files, folder):
    prefix = folder + "/"
    return {p.removeprefix(prefix): data for p, data in files.items() if p.startswith(prefix)}


class Store:
    def __init__(self, folder, keep, missing, hidden):
        self.folder, self.keep, self.missing = folder, keep, set(missing)
        self.tables = {table: {} for table in ATTRIBUTES}
        self.files = {}
        spec = json.loads((folder / "cluster.json").read_text(encoding="utf-8"))
        self.config = spec.get("config", {})
        for table in ("container_requests", "groups", "users"):
            for record in spec.get(table, ()):
                self.add(table, record)
        for record in spec.get("containers", ()):
            gateway = "127.0.0.1:0" if self.live_folder(record["uuid"]).is_dir() else ""
            self.add("containers", {"gateway_address": gateway, **record})
        for number, record in enumerate(spec.get("logs", ()), 1):
            self.add("logs", {"id": number, "uuid": f"zzzzz-57u5n-{number:015}", **record})
        self._load_collections()
        for uuid in hidden:
            del self.tables["containers"][uuid]

    def live_folder(self, container_uuid):
        return self.folder / "live" / container_uuid

    def add(self, table, given):
        for name in set(given) - {"kind", *ATTRIBUTES[table]}:
            raise ValueError(f"{given.get('uuid')}: real {table} have no attribute {name!r}")
        record = {name: given.get(name, DEFAULTS.get(name)) for name in ATTRIBUTES[table]}
        record["modified_at"] = record["modified_at"] or record["created_at"]
        record |= {k: timestamp(v) for k, v in record.items() if v and k.endswith("_at")}
        self.tables[table][record["uuid"]] = {"kind": KINDS[table], **record}

    def get(self, table, uuid, select=None):
        for record in self.tables[table].values() if "+" in uuid else ():
            if record.get("portable_data_hash") == uuid:
                kept = ("kind", "portable_data_hash", "manifest_text", "trash_at")
                return selected(table, {"uuid": uuid} | {k: record[k] for k in kept}, select)
        if uuid not in self.tables[table]:
            raise Refusal(404, "Path not found")
        return selected(table, self.tables[table][uuid], select)

    def create(self, table, body):
        infix = {"collections": "4zz18", "container_requests": "xvhdp"}[table]
        uuid = f"{HOME}-{infix}-{secrets.token_hex(8)[:15]}"
        self.add(table, {"uuid": uuid})
        return self.update(table, uuid, body)

    def update(self, table, uuid, body):
        record = self.get(table, uuid) | body.get(table.removesuffix("s"), body)
        record.pop("secret_mounts", None)  # the API takes them, and never gives them back
        if (record.get("runtime_constraints") or {}).get("ram", 0) % 1:
            raise Refusal(422, "Runtime constraints [ram] must be a positive integer")
        if "manifest_text" in record:
            record["portable_data_hash"] = self.keep.portable_data_hash(record["manifest_text"])
        self.add(table, record)
        return self.get(table, uuid)

    def _load_collections(self):
        trees = {p.name: read_tree(p) for p in self.folder.glob("logs/*") if p.is_dir()}
        for request in self.tables["container_requests"].values():
            files, container = trees.get(request["log_uuid"], {}), request["container_uuid"]
            if container and not any(path.startswith(ATTEMPT) for path in files):
                files |= {f"{ATTEMPT}{container}/{path}": data for path, data in files.items()}
        for uuid, files in sorted(trees.items()):
            self._add_collection(uuid, files)
            for folder in {path.split("/")[0] for path in files if path.startswith(ATTEMPT)}:
                container = self.tables["containers"].get(folder.removeprefix(ATTEMPT))
                if container and not container["log"]:
                    own = f"{uuid[:5]}-4zz18-" + locator(folder.encode())[:15]
                    container["log"] = self._add_collection(own, subtree(files, folder))

    def _add_collection(self, uuid, files):
        manifest = self.keep.pack(files)
        content_hash = self.keep.portable_data_hash(manifest)
        if not self.missing & {uuid, content_hash}:
            self.files[uuid] = files
            record = {
                "uuid": uuid,
                "portable_data_hash": content_hash,
                "manifest_text": manifest,
                "file_count": len(files),
                "file_size_total": sum(map(len, files.values())),
            }
            self.add("collections", record)
        return content_hash
