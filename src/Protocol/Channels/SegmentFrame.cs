using System.Buffers;
using System.Runtime.InteropServices;
using Grpc.Core;
using MessagePack;

namespace DryadNet.Protocol;

/// <summary>Part of the reply to a <see cref="SegmentRequest"/>. The receiver disposes it, which returns its array to the pool.</summary>
internal sealed class SegmentFrame(ReadOnlyMemory<byte> bytes) : IDisposable
{
    public const int MaxBytes = 256 << 10;
    private const int HeaderBytes = 5;

    /// <summary>A MessagePack bin 32. Since its length is told first, gRPC writes it to the connection without a copy of its own.</summary>
    public static Marshaller<SegmentFrame> Marshaller { get; } = new(Write, Read);

    public ReadOnlyMemory<byte> Bytes => bytes;

    public void Dispose()
    {
        MemoryMarshal.TryGetArray(bytes, out ArraySegment<byte> rented);
        ArrayPool<byte>.Shared.Return(rented.Array!);
    }

    private static void Write(SegmentFrame frame, SerializationContext context)
    {
        context.SetPayloadLength(HeaderBytes + frame.Bytes.Length);
        IBufferWriter<byte> body = context.GetBufferWriter();
        Span<byte> header = [MessagePackCode.Bin32, 0, 0, 0, 0];
        System.Buffers.Binary.BinaryPrimitives.WriteInt32BigEndian(header[1..], frame.Bytes.Length);
        body.Write(header);
        body.Write(frame.Bytes.Span);
        context.Complete();
    }

    private static SegmentFrame Read(DeserializationContext context)
    {
        ReadOnlySequence<byte> body = new MessagePackReader(context.PayloadAsReadOnlySequence()).ReadBytes().GetValueOrDefault();
        byte[] rented = ArrayPool<byte>.Shared.Rent(Math.Max((int)body.Length, 1));
        body.CopyTo(rented);
        return new SegmentFrame(rented.AsMemory(0, (int)body.Length));
    }
}
