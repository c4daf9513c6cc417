// Preloaded into the CDK CLI, which from then on connects to loopback only.
const { Socket } = require("node:net");

const { connect } = Socket.prototype;
Socket.prototype.connect = function (...given) {
  const [first, second] = given.flat();
  const host = first.host ?? (typeof second === "string" ? second : "localhost");
  if (!["127.0.0.1", "localhost"].includes(host)) throw new Error(`${host} is not on loopback`);
  return connect.apply(this, given);
};
