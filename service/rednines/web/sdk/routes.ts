// The types of each request and answer, derived from the types of the OpenAPI contract.

import type { paths } from "./contract.js";
import type { Settings } from "./requests.js";

type GamePath = "/v1/games/{game_id}";

export type Method = "GET" | "POST" | "PATCH" | "DELETE";

/** The contract's paths that take this method, except the stream, which `Table.follow` reads. */
export type Route<M extends Method> = {
  [R in keyof paths]: paths[R][Lowercase<M>] extends { responses: unknown } ? R : never;
}[Exclude<keyof paths, `${GamePath}/stream`>];

export type TableRoute<M extends Method> = Tail<Route<M>>;
type Tail<R> = R extends `${GamePath}${infer Rest}` ? Rest : never;

type Operation<M extends Method, R> = R extends keyof paths ? paths[R][Lowercase<M>] : never;

/** An option that is optional if `T` has no required field, and forbidden if `T` is `never`. */
type Field<Name extends string, T> = [T] extends [never]
  ? { [_ in Name]?: never }
  : {} extends T
    ? { [_ in Name]?: T }
    : { [_ in Name]: T };

type Given<Op, Place extends string> = Op extends { parameters: { [_ in Place]?: infer T } }
  ? NonNullable<T>
  : never;

/** Query parameters named `*_after` or `*_before` are times, so they also accept a `Date`. */
type WithDates<Query> = {
  [Name in keyof Query]: Name extends `${string}_${"after" | "before"}`
    ? Query[Name] | Date
    : Query[Name];
};

type Body<Op> = Op extends { requestBody?: infer B }
  ? NonNullable<B> extends { content: { "application/json": infer T } }
    ? [NonNullable<B>] extends [never]
      ? never
      : T
    : never
  : never;

type Fields<Op, Path> = Settings &
  Field<"path", Path> &
  Field<"query", WithDates<Given<Op, "query">>> &
  Field<"body", Body<Op>> & {
    /** The idempotency key. By default each request gets a new one. */
    key?: string;
    headers?: Record<string, string>;
  };

type Last<T> = {} extends T ? [options?: T] : [options: T];

export type Options<M extends Method, R, Op = Operation<M, R>> = Last<
  Fields<Op, Given<Op, "path">>
>;

export type TableOptions<
  M extends Method,
  R extends string,
  Op = Operation<M, `${GamePath}${R}`>,
> = Last<Fields<Op, Omit<Given<Op, "path">, "game_id">>>;

type Content<Response> = Response extends { content: infer C } ? C[keyof C] : null;

/** The response's body. It is null for a 204, and for a 304 (after `If-None-Match`). */
export type Answer<M extends Method, R> =
  Operation<M, R> extends { responses: infer All }
    ? Content<All[keyof All & (200 | 201 | 202 | 204)]>
    : never;
