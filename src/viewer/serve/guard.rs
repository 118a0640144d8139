//! Decides who may talk to the server.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use shellvox::Result;
use subtle::ConstantTimeEq;

/// 128 random bits.
pub fn new_token() -> Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(super::failure)?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

/// Lets a request pass if its path starts with the secret one, and no other site's page has made it.
pub async fn admit(State(secret): State<Arc<str>>, request: Request, next: Next) -> Response {
    let start = request.uri().path().as_bytes().get(..secret.len()).unwrap_or_default();
    let refusal = if !bool::from(start.ct_eq(secret.as_bytes())) {
        "shellvox prints a new address each time that it starts. Open the latest, whole and with its last slash."
    } else if !is_same_origin(request.headers()) {
        "Another site's page may not use this viewer."
    } else {
        return next.run(request).await;
    };
    (StatusCode::FORBIDDEN, refusal).into_response()
}

/// The host is the one that the browser asked for, so a tunnel may have any port.
/// Browsers name the origin of every WebSocket; a script that names none acts for no site.
fn is_same_origin(headers: &HeaderMap) -> bool {
    headers.get_all(header::ORIGIN).iter().all(|origin| {
        let host = [&b"http://"[..], b"https://"].iter().find_map(|scheme| origin.as_bytes().strip_prefix(*scheme));
        host.zip(headers.get(header::HOST))
            .is_some_and(|(host, expected)| host.eq_ignore_ascii_case(expected.as_bytes()))
    })
}
