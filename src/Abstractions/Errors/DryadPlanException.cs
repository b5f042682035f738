namespace DryadNet;

/// <summary>The query cannot run as written. Thrown before any work starts; the message says what to change.</summary>
public sealed class DryadPlanException : DryadException
{
    internal DryadPlanException(string message, Exception? innerException = null)
        : base(message, innerException) { }
}
