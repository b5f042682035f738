using System.Runtime.InteropServices;
using System.Security.Cryptography;
using System.Text;
using DryadNet.Jobs;
using DryadNet.Protocol;

namespace DryadNet.Cluster;

/// <summary>Signs and checks a <see cref="ChannelTicket"/>. Any daemon can do both, since all of them have the cluster's token.</summary>
internal static class Tickets
{
    public static ChannelTicket Sign(Guid membership, OutputId[] outputs, ClusterToken token)
    {
        byte[] text = [.. "channel ticket"u8, .. membership.ToByteArray(), .. MemoryMarshal.AsBytes(outputs.AsSpan())];
        return new ChannelTicket(membership, outputs, HMACSHA256.HashData(Encoding.UTF8.GetBytes(token.Secret), text));
    }

    public static bool IsValid(ChannelTicket ticket, ClusterToken token) =>
        CryptographicOperations.FixedTimeEquals(Sign(ticket.Membership, ticket.Outputs, token).Signature, ticket.Signature);
}
