// Keeps this tab's bookmark through a reload. A browser may forbid storage, and the page then starts at home.

let run;

export function resume(hello, send) {
  run = hello.run;
  try {
    const kept = JSON.parse(sessionStorage.getItem("shellvox"));
    if (kept?.run === run) send({ do: "resume", bookmark: kept.bookmark });
  } catch (error) {
    console.info("No bookmark was read:", error);
  }
}

export function keep({ bookmark, actions }) {
  // Until its first action, a session has not resumed.
  if (actions === 0) return;
  try {
    sessionStorage.setItem("shellvox", JSON.stringify({ run, bookmark }));
  } catch {
    // `resume` has said so.
  }
}
