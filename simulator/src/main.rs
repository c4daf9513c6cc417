//! `simulator PORT` serves simulated SSM on 127.0.0.1.

use std::error::Error;
use std::net::Ipv4Addr;

use simulator::{Simulator, serve};
use tokio::net::TcpListener;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let port: u16 = std::env::args().nth(1).ok_or("usage: simulator PORT")?.parse()?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    Ok(serve(Simulator::default(), listener).await?)
}
