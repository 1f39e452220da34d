//! Which addresses a webhook may reach.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Arc, LazyLock};

use a2a_types::Error;
use ipnet::IpNet;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

/// The IANA special-purpose blocks that are not reachable from everywhere, multicast, and the
/// address at which Azure's hosts answer their guests. In IPv6, all outside `2000::/3` is so too.
const NOT_PUBLIC: &str = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16/32 169.254.0.0/16 \
    172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 \
    203.0.113.0/24 224.0.0.0/3 ::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 2002::/16 3fff::/20";

/// The IPv4 address that a mapped or NAT64 address stands for, or else the address itself.
fn destination(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(v6) if v6.segments()[..6] == [0x64, 0xff9b, 0, 0, 0, 0] => {
            Ipv4Addr::from_bits(v6.to_bits() as u32).into()
        }
        address => address,
    }
}

fn is_public(address: IpAddr) -> bool {
    static BLOCKS: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
        NOT_PUBLIC.split(' ').map(|block| block.parse().expect("a network")).collect()
    });
    !BLOCKS.iter().any(|block| block.contains(&destination(address)))
}

/// Public addresses, and the exceptions that the application has made.
#[derive(Clone, Default)]
pub(super) struct Rules {
    networks: Arc<[IpNet]>,
    names: Arc<[String]>,
}

impl Rules {
    pub(super) fn new(allowed: &[String]) -> Result<Self, Error> {
        let (mut networks, mut names) = (Vec::new(), Vec::new());
        for target in allowed.iter().map(|target| target.trim()) {
            match (
                target.parse().or(target.parse::<IpAddr>().map(IpNet::from)),
                Host::parse(target),
            ) {
                (Ok(network), _) => networks.push(network),
                (_, Ok(Host::Domain(name))) => names.push(name),
                _ => {
                    return Err(Error::invalid(
                        "webhooks.allow",
                        format_args!("{target:?} is no address, network or name"),
                    ));
                }
            }
        }
        Ok(Self { networks: networks.into(), names: names.into() })
    }

    fn allow(&self, address: IpAddr) -> bool {
        is_public(address)
            || self.networks.iter().any(|network| network.contains(&destination(address)))
    }

    /// Whether a URL's host may be connected to. A name is judged when it is resolved.
    pub(super) fn allow_url(&self, url: &Url) -> bool {
        match url.host() {
            Some(Host::Ipv4(address)) => self.allow(address.into()),
            Some(Host::Ipv6(address)) => self.allow(address.into()),
            host => host.is_some(),
        }
    }
}

/// The connection is made to what this returns, so a name cannot change between check and use.
impl Resolve for Rules {
    fn resolve(&self, name: Name) -> Resolving {
        let rules = self.clone();
        Box::pin(async move {
            let named = rules.names.iter().any(|allowed| allowed == name.as_str());
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let allowed: Vec<SocketAddr> =
                found.filter(|found| named || rules.allow(found.ip())).collect();
            if allowed.is_empty() {
                return Err("the name resolves to no public address".into());
            }
            Ok(Box::new(allowed.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(rules: &Rules, host: &str) -> bool {
        rules.allow_url(&format!("http://{host}/").parse().unwrap())
    }

    #[test]
    fn only_public_addresses_pass_in_any_spelling() {
        let private = "127.0.0.1 127.1 2130706433 0x7f.1 0.0.0.0 10.1.2.3 100.64.0.1 169.254.169.254 172.31.255.255 \
                       192.168.0.1 198.19.0.1 224.0.0.1 255.255.255.255 [::] [::1] [::ffff:10.0.0.1] [::10.0.0.1] \
                       [64:ff9b::a9fe:a9fe] [64:ff9b:1::1] [2002:7f00:1::] [2001::1] [fd00:ec2::254] [fe80::1] [ff02::1]";
        let public = "8.8.8.8 100.128.0.1 172.32.0.1 223.255.255.1 [2606:4700::1111] [::ffff:8.8.8.8] [64:ff9b::808:808]";
        for (hosts, allowed) in [(private, false), (public, true)] {
            hosts
                .split(' ')
                .for_each(|host| assert_eq!(allows(&Rules::default(), host), allowed, "{host}"));
        }
    }

    #[test]
    fn the_allow_list_opens_what_it_names_and_no_more() {
        let rules =
            Rules::new(&["10.1.0.0/16", "::1", "Hooks.Internal"].map(String::from)).unwrap();
        assert_eq!(
            ["10.1.9.9", "[::ffff:10.1.0.1]", "[::1]", "10.2.0.1"].map(|host| allows(&rules, host)),
            [true, true, true, false]
        );
        assert_eq!(*rules.names, ["hooks.internal"]);
        assert!(Rules::new(&["http://10.0.0.1:80".into()]).is_err());
    }
}
