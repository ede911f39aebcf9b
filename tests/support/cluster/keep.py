"""Keep: files packed into signed blocks, and the manifests that name them."""

import collections
import hashlib
import re
import secrets

from .schema import Refusal


def locator(data):
    return f"{hashlib.md5(data).hexdigest()}+{len(data)}"


def _escaped(name):
    return re.sub(r"[\x00-\x20:\\]", lambda match: f"\\{ord(match[0]):03o}", name)


class Keep:
    def __init__(self, block_size):
        self.block_size = block_size
        self.signature = f"+A{secrets.token_hex(20)}@7fffffff"
        self.other_signature = f"+A{secrets.token_hex(20)}@7fffffff"
        self.blocks = {}

    def put(self, data):
        """Store a block, and return its signed locator."""
        name = locator(data)
        self.blocks[name] = data
        return name + self.signature

    def get(self, name, hints, signature):
        is_signed = signature.removeprefix("+A") in hints
        if not is_signed or name not in self.blocks:
            raise Refusal(404 if is_signed else 403, "No such signed block")
        return self.blocks[name]

    def pack(self, files):
        """Store each folder's files in shared blocks, and return the manifest."""
        streams = collections.defaultdict(dict)
        for path in sorted(files):
            stream, _, name = f"./{path}".rpartition("/")
            streams[stream][name] = files[path]
        return "".join(self._pack_stream(*stream) for stream in sorted(streams.items()))

    def portable_data_hash(self, manifest):
        return locator(manifest.replace(self.signature, "").encode())

    def _pack_stream(self, stream, files):
        words, packed, position = [_escaped(stream)], b"".join(files.values()), 0
        for start in range(0, len(packed) or 1, self.block_size):
            words.append(self.put(packed[start : start + self.block_size]))
        for name, data in files.items():
            words.append(f"{position}:{len(data)}:{_escaped(name)}")
            position += len(data)
        return " ".join(words) + "\n"
