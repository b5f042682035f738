using System.Buffers;
using System.Buffers.Binary;
using System.IO.Pipelines;
using System.Net.Security;
using System.Net.Sockets;
using DryadNet.Protocol;
using MessagePack;
using Microsoft.AspNetCore.Connections;
using Microsoft.AspNetCore.Connections.Features;

namespace DryadNet.Cluster;

/// <summary>
/// Serves a worker's outputs to vertex hosts and to other workers. It takes over the connections to the worker's port that begin with
/// <see cref="PeerConnection.Greeting"/>, and leaves the rest to gRPC, whose layers would copy every byte several more times.
/// </summary>
/// <param name="outputsOf">The outputs of a membership, or null if it is not the current one.</param>
/// <param name="token">Checks tickets.</param>
/// <param name="certificate">The worker's certificate, if the cluster uses TLS.</param>
internal sealed class SegmentServer(Func<Guid, WorkerOutputs?> outputsOf, ClusterToken token, SslStreamCertificateContext? certificate)
{
    private const int MostRequestBytes = 16 << 20;

    /// <summary>A caller that sends no request for this long is dropped. Readers close their idle connections sooner.</summary>
    private static readonly TimeSpan SilenceTime = TimeSpan.FromMinutes(5);

    /// <summary>Connection middleware for Kestrel, which must come before its TLS.</summary>
    public ConnectionDelegate Intercept(ConnectionDelegate next) =>
        async connection =>
        {
            try
            {
                await (await GreetsAsync(connection.Transport.Input) ? ServeAsync(connection) : next(connection));
            }
            catch (Exception exception)
                when (PeerConnection.IsFailure(exception)
                    || exception is OperationCanceledException or MessagePackSerializationException or InvalidDataException
                )
            {
                // The reader wants no more, has died, or does not speak the protocol.
            }
        };

    private static async Task<bool> GreetsAsync(PipeReader input)
    {
        using var silence = new CancellationTokenSource(SilenceTime);
        int length = PeerConnection.Greeting.Length;
        ReadOnlySequence<byte> first = (await input.ReadAtLeastAsync(length, silence.Token)).Buffer;
        bool greets = first.Length >= length && PeerConnection.Greeting.SequenceEqual(first.Slice(0, length).ToArray());
        input.AdvanceTo(first.GetPosition(greets ? length : 0));
        return greets;
    }

    private static async Task<SegmentRequest> ReceiveAsync(Stream stream)
    {
        using var silence = new CancellationTokenSource(SilenceTime);
        byte[] number = new byte[sizeof(int)];
        await stream.ReadExactlyAsync(number, silence.Token);
        int length = BinaryPrimitives.ReadInt32LittleEndian(number) is > 0 and <= MostRequestBytes and int given
            ? given
            : throw new InvalidDataException();

        // The buffer grows with what arrives, so a caller without a ticket cannot take memory just by naming a length.
        var body = new ArrayBufferWriter<byte>();
        while (body.WrittenCount < length)
        {
            Memory<byte> room = body.GetMemory();
            room = room[..Math.Min(room.Length, length - body.WrittenCount)];
            await stream.ReadExactlyAsync(room, silence.Token);
            body.Advance(room.Length);
        }

        return WireFormat.Read<SegmentRequest>(body.WrittenMemory) is { Ticket: { Outputs: not null, Signature: not null } } request
            ? request
            : throw new InvalidDataException();
    }

    private async Task ServeAsync(ConnectionContext connection)
    {
        Socket socket = connection.Features.Get<IConnectionSocketFeature>()!.Socket;

        // A reader whose machine has died would otherwise keep a pipe's connection for ever.
        socket.SetSocketOption(SocketOptionLevel.Socket, SocketOptionName.KeepAlive, true);
        await using Stream stream = await EncryptAsync(new DirectStream(connection.Transport.Input.AsStream(leaveOpen: true), socket));
        while (true)
        {
            SegmentRequest request = await ReceiveAsync(stream);
            StreamWindow.LimitSending(socket, request.WindowBytes);
            using var sender = new SegmentSender(outputsOf(request.Ticket.Membership), request, stream, connection.ConnectionClosed);
            if (!Tickets.IsValid(request.Ticket, token))
            {
                await sender.RefuseAsync(0, "its worker refused the ticket");
                return;
            }

            if (!await sender.SendAsync())
            {
                return;
            }
        }
    }

    private async Task<Stream> EncryptAsync(Stream plain)
    {
        if (certificate is null)
        {
            return plain;
        }

        using var silence = new CancellationTokenSource(SilenceTime);
        var tls = new SslStream(plain);
        await tls.AuthenticateAsServerAsync(
            new SslServerAuthenticationOptions { ServerCertificateContext = certificate, AllowTlsResume = false },
            silence.Token
        );
        return tls;
    }

    /// <summary>Reads through Kestrel, which is already receiving, and writes straight to the socket, past Kestrel's buffers.</summary>
    private sealed class DirectStream(Stream input, Socket socket) : NetworkStream(socket, ownsSocket: false)
    {
        public override ValueTask<int> ReadAsync(Memory<byte> buffer, CancellationToken cancellationToken = default) =>
            input.ReadAsync(buffer, cancellationToken);
    }
}
