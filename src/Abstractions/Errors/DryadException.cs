namespace DryadNet;

/// <summary>The base of every refusal or failure of DryadNet's own: input, output, connection and token errors too.</summary>
public class DryadException : Exception
{
    internal DryadException(string message, Exception? innerException = null)
        : base(message, innerException) { }
}
