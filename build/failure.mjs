/** A failure that is the user's to act on: shown as its message, without a stack. */
export class TaskFailure extends Error {}

/**
 * Standard output belongs to the command that `npm start` runs, so set-up messages go to standard error.
 * @param {string} message
 */
export function announce(message) {
  process.stderr.write(`shardscope: ${message}\n`);
}

/**
 * @param {unknown} error
 * @param {number} exitCode
 * @returns {never}
 */
export function exitWith(error, exitCode) {
  if (!(error instanceof TaskFailure)) throw error;
  announce(error.message);
  process.exit(exitCode);
}
