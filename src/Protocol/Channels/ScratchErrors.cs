namespace DryadNet.Protocol;

/// <summary>What a daemon or a vertex host says when its disk fails it.</summary>
internal static class ScratchErrors
{
    public static DryadException CannotWrite(string folder, Exception cause) =>
        new(
            $"Cannot write to the worker's scratch folder '{folder}': {cause.Message.TrimEnd('.')}. Free some space there, "
                + "or start the worker with another --scratch.",
            cause
        );
}
