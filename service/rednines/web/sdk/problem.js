// A request that has failed, and whether to retry it.

/** @import { Schemas } from "./rednines.js" */

/**
 * The service's codes, and two of the SDK's own. `unreachable` means that nothing answered, or only
 * an intermediary such as a proxy. `redirected` means that the service's URL redirects.
 * @typedef {Schemas["KnownProblemCode"] | "unreachable" | "redirected"} ProblemCode
 */

/**
 * A failure, with the fields of its problem document. With no answer at all, `status` is 0.
 * `message` is the `detail`, for developers. For players, write your own text from `code` and
 * `params`.
 */
export class Problem extends Error {
  /**
   * @param {number} status
   * @param {Partial<Omit<Schemas["Problem"], "code">> & { code?: ProblemCode }} document
   */
  constructor(status, { code, detail, params, errors }, retryAfter = 0) {
    const sender = code ? "The service" : "Something other than the service";
    super(detail ?? `${sender} answered with status ${status}.`);
    this.name = "Problem";
    this.status = status;
    /** @type {ProblemCode} */
    this.code = code ?? "unreachable";
    this.params = params ?? {};
    this.errors = errors ?? [];
    /** The seconds to wait before a retry, from `Retry-After`, or 0. */
    this.retryAfter = retryAfter;
    /** The request's idempotency key. A retry with this key takes effect at most once. */
    this.key = /** @type {string | undefined} */ (undefined);
  }

  /**
   * Whether a retry may succeed, because neither the request nor a bug in the service is to blame.
   * The request may also have taken effect already.
   */
  get isTemporary() {
    const { status, code } = this;
    if (code === "redirected" || code === "internal_error") return false;
    return !isClientError(status) || status === TOO_SLOW || status === TOO_MANY;
  }

  /** Whether the service itself has judged the request and said no. A proxy's 404 is no refusal. */
  get isRefusal() {
    return isClientError(this.status) && !this.isTemporary && this.code !== "unreachable";
  }
}

// These two 4xx statuses object only to a request's timing, so a retry may succeed.
const TOO_SLOW = 408;
const TOO_MANY = 429;

/** @param {number} status */
const isClientError = (status) => status >= 400 && status < 500;
