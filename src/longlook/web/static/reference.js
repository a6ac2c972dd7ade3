// The OpenAPI description as a page. FastAPI's own pages would fetch their scripts from another host.

import { request } from "./api.js";
import { $, el } from "./dom.js";
import "./theme.js";

const { info, paths, components } = await (await request("openapi.json")).json();

const nameOf = (schema) => schema.$ref?.split("/").pop();
const resolved = (schema) => components.schemas[nameOf(schema)] ?? schema;
const typeOf = (schema) =>
  nameOf(schema) ??
  schema.anyOf?.map(typeOf).join(" or ") ??
  (schema.items ? `list of ${typeOf(schema.items)}` : (schema.type ?? "any"));
const prose = (text = "") => text.split("`").map((part, n) => (n % 2 ? el("code", {}, part) : part));

function table(fields) {
  const rows = fields.map(([name, schema, required]) =>
    el(
      "tr",
      {},
      el("th", {}, el("code", {}, name)),
      el("td.muted", {}, typeOf(schema), !required && ", optional"),
      el("td", {}, prose(schema.description)),
    ),
  );
  return rows.length > 0 && el("table", {}, rows);
}

const fieldsOf = ({ properties = {}, required = [] }) =>
  Object.entries(properties).map(([name, field]) => [name, field, required.includes(name)]);

function operation(path, method, { description, parameters = [], requestBody, responses }) {
  const body = requestBody ? fieldsOf(resolved(requestBody.content["application/json"].schema)) : [];
  const gives = Object.entries(responses[200]?.content ?? {}).map(([type, { schema }]) =>
    type === "application/json" ? typeOf(schema) : type,
  );
  return el(
    "section",
    {},
    el(
      "h3.row",
      {},
      el("span.tag", {}, method.toUpperCase()),
      el("code.grow", {}, path),
      el("span.muted", {}, gives.join(", ")),
    ),
    el("p", {}, prose(description)),
    table([...parameters.map(({ name, schema, required }) => [name, schema, required]), ...body]),
  );
}

$("reference").append(
  el("h2", {}, "Requests"),
  el("p.muted", {}, prose(info.description)),
  ...Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map((entry) => operation(path, ...entry)),
  ),
  el("h2", {}, "Objects"),
  ...Object.entries(components.schemas).map(([name, schema]) =>
    el(
      "section",
      {},
      el("h3", {}, el("code", {}, name)),
      schema.description && el("p", {}, prose(schema.description)),
      table(fieldsOf(schema)),
    ),
  ),
);
