"""What each provider refuses in a JSON Schema, and the emptiest value that fits one."""

BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
BOUNDS |= {"minLength", "maxLength", "maxItems"}
EMPTY = {"null": None, "array": (), "string": "", "boolean": False, "integer": 0, "number": 0}


def anthropic_faults(schema):
    optional = unions = 0
    for node, _, recurs in _walk(schema, schema):
        fields = node.get("properties", {})
        optional += len(fields.keys() - set(node.get("required", ())))
        unions += sum("anyOf" in field or len(_types(field)) > 1 for field in fields.values())
        if recurs:
            yield "Recursive schemas are not supported"
        if _is_open(node):
            yield "For 'object' type, 'additionalProperties' must be explicitly set to false"
        for keyword in sorted(node.keys() & {"oneOf", *BOUNDS}):
            yield f"'{keyword}' is not supported"
        if node.get("minItems", 0) > 1:
            yield "'minItems' other than 0 or 1 is not supported"
    if optional > 24:
        yield f"Too many optional parameters ({optional}); the limit is 24"
    if unions > 16:
        yield f"Too many parameters with union types ({unions}); the limit is 16"


def openai_faults(schema):
    if schema.get("type") != "object":
        yield "The root must be of type 'object'"
    properties = 0
    for node, depth, _ in _walk(schema, schema):
        fields = node.get("properties", {})
        properties += len(fields)
        if _is_open(node):
            yield "'additionalProperties' is required to be supplied and to be false"
        if fields.keys() - set(node.get("required", ())):
            yield "'required' must include every key in properties"
        if "allOf" in node:
            yield "'allOf' is not permitted"
        if depth > 10:
            yield "More than 10 levels of nesting"
    if properties > 5000:
        yield "More than 5000 properties"


def emptiest(schema, root=None):
    root = root or schema
    if "$ref" in schema:
        return emptiest(_resolve(schema["$ref"], root), root)
    if "const" in schema:
        return schema["const"]
    if "enum" in schema:
        return None if None in schema["enum"] else schema["enum"][0]
    if choices := schema.get("anyOf"):
        return emptiest(min(choices, key=lambda choice: "null" not in _types(choice)), root)
    if _types(schema) == ["object"]:
        return {name: emptiest(schema["properties"][name], root) for name in schema.get("required", ())}
    value = next((value for kind, value in EMPTY.items() if kind in _types(schema)), None)
    return [] if value == () else value


def _walk(node, root, depth=0, inside=("#",)):
    """Each subschema, the number of objects around it, and whether it refers to one of them."""
    reference = node.get("$ref")
    yield node, depth, reference in inside
    if reference and reference not in inside:
        yield from _walk(_resolve(reference, root), root, depth, (*inside, reference))
    for field in node.get("properties", {}).values():
        yield from _walk(field, root, depth + 1, inside)
    for child in (node.get("items"), *node.get("anyOf", ()), *node.get("oneOf", ()), *node.get("allOf", ())):
        if isinstance(child, dict):
            yield from _walk(child, root, depth, inside)


def _resolve(reference, root):
    for step in reference.split("/")[1:]:
        root = root[step]
    return root


def _types(node):
    kind = node.get("type", [])
    return kind if isinstance(kind, list) else [kind]


def _is_open(node):
    return "object" in _types(node) and node.get("additionalProperties") is not False
