//! The server: one embedded page, and a WebSocket with a session behind it for each client.

mod client;
mod guard;
mod message;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;

use axum::Router;
use axum::extract::{State, WebSocketUpgrade};
use axum::http::{HeaderName, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::serve::ListenerExt;
use shellvox::{Error, Result};
use tokio::sync::Semaphore;

pub(super) use self::message::split;
use super::{Document, Start};

pub const DEFAULT_PORT: u16 = 8417;
const MAX_CLIENTS: usize = 8;
/// No action comes near this.
const MAX_MESSAGE_BYTES: usize = 1024;

/// The page may load its own files and open its own socket, and no other page may frame it.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    token: String,
}

struct Shared {
    document: Arc<Document>,
    start: Start,
    seats: Arc<Semaphore>,
    /// Names this start of the server. Pages store it, so it is not the token.
    run: String,
}

fn failure(error: impl std::fmt::Display) -> Error {
    Error::resource(format!("the server failed: {error}"), "start it again")
}

impl Server {
    /// Without an address it takes loopback, and any free port if the usual one is in use.
    pub fn bind(address: Option<SocketAddr>) -> Result<Self> {
        let default = [DEFAULT_PORT, 0].map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
        let addresses = address.as_ref().map_or(&default[..], std::slice::from_ref);
        let listener = TcpListener::bind(addresses).map_err(|error| {
            Error::resource(format!("cannot listen on {}: {error}", addresses[0]), "give --serve another port")
        })?;
        listener.set_nonblocking(true).map_err(failure)?;
        Ok(Self { address: listener.local_addr().map_err(failure)?, listener, token: guard::new_token()? })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The page's path, which holds the token.
    pub fn path(&self) -> String {
        format!("/{}/", self.token)
    }

    /// Serves until the process ends.
    pub fn run(self, document: Arc<Document>, start: Start) -> Result<()> {
        let seats = Arc::new(Semaphore::new(MAX_CLIENTS));
        let shared = Arc::new(Shared { document, start, seats, run: guard::new_token()? });
        let path = self.path();
        let script = |text: &'static str| get(async move || embedded("text/javascript", text));
        let routes = Router::new()
            .route(&path, get(async || embedded("text/html", include_str!("page.html"))))
            .route(&format!("{path}page.css"), get(async || embedded("text/css", include_str!("page.css"))))
            .route(&format!("{path}page.js"), script(include_str!("page.js")))
            .route(&format!("{path}offline.js"), script(include_str!("offline.js")))
            .route(&format!("{path}panels.js"), script(include_str!("panels.js")))
            .route(&format!("{path}bookmark.js"), script(include_str!("bookmark.js")))
            .route(&format!("{path}controls.js"), script(include_str!("controls.js")))
            .route(&format!("{path}input.js"), script(include_str!("input.js")))
            .route(&format!("{path}pointer.js"), script(include_str!("pointer.js")))
            .route(&format!("{path}seat"), get(vacancy))
            .route(&format!("{path}socket"), get(upgrade))
            .with_state(shared);
        // The guard is outside the routes, so the time that they take to match tells nothing about the token.
        let guard = axum::middleware::from_fn_with_state(Arc::<str>::from(path), guard::admit);
        let app = Router::new().fallback_service(routes).layer(guard);

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failure)?;
        let served = runtime.block_on(async {
            let listener = tokio::net::TcpListener::from_std(self.listener)?;
            axum::serve(listener.tap_io(|stream| _ = stream.set_nodelay(true)), app).await
        });
        served.map_err(failure)
    }
}

fn embedded(kind: &str, text: &'static str) -> Response {
    let headers: [(HeaderName, &str); 5] = [
        (header::CONTENT_TYPE, &format!("{kind}; charset=utf-8")),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    (headers, text).into_response()
}

fn full() -> Response {
    let text = format!("The server has room for {MAX_CLIENTS} tabs, and all are in use. Close one, and try again.");
    (StatusCode::SERVICE_UNAVAILABLE, text).into_response()
}

/// A browser does not tell a page why its socket was refused, so the page asks here.
async fn vacancy(State(shared): State<Arc<Shared>>) -> Response {
    if shared.seats.available_permits() > 0 { StatusCode::NO_CONTENT.into_response() } else { full() }
}

async fn upgrade(State(shared): State<Arc<Shared>>, request: WebSocketUpgrade) -> Response {
    let Ok(seat) = shared.seats.clone().try_acquire_owned() else { return full() };
    let request = request.max_message_size(MAX_MESSAGE_BYTES).max_frame_size(MAX_MESSAGE_BYTES);
    request.on_upgrade(async move |socket| {
        client::serve(socket, shared.document.clone(), &shared.start, &shared.run).await;
        drop(seat);
    })
}
