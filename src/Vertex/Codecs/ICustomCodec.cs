using MessagePack;

namespace DryadNet.Vertex;

/// <summary>For engine types that write themselves. They can travel if their type arguments can, and are never given null.</summary>
internal interface ICustomCodec<TSelf>
{
    static abstract void Write(ref MessagePackWriter writer, TSelf value, CodecContext context);

    static abstract TSelf Read(ref MessagePackReader reader, CodecContext context);
}
