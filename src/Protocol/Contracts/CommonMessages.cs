using Grpc.Core;

namespace DryadNet.Protocol;

/// <summary>A request or reply with nothing to say.</summary>
internal sealed record Empty
{
    public static readonly Empty Value = new();
}

/// <summary>A piece of a stream of bytes.</summary>
internal sealed record Chunk(ReadOnlyMemory<byte> Bytes)
{
    /// <summary>Small enough to stay off the large-object heap.</summary>
    public const int MaxBytes = 80 << 10;
}
