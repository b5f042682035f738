using System.Runtime.CompilerServices;
using DryadNet.Remote;
using DryadNet.Replaying;

// The tool asks this assembly for the hosts by name, since a program or a replay kit may be of another release than the tool.
[assembly: TypeForwardedTo(typeof(VertexHost))]
[assembly: TypeForwardedTo(typeof(ReplayHost))]
