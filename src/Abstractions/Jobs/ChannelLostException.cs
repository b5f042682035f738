namespace DryadNet.Jobs;

/// <summary>What a segment throws when its output is missing, damaged or out of reach, so that the producer is blamed.</summary>
internal sealed class ChannelLostException(OutputLocation location, string message, Exception? innerException = null)
    : Exception(message, innerException)
{
    public OutputLocation Location => location;
}
