namespace DryadNet.Storage;

/// <summary>A captured value of which only a copy without its credentials may be kept for replay.</summary>
internal interface IHoldsCredentials
{
    /// <param name="variableFor">Gives the environment variable in which a replay expects a connection string.</param>
    object WithoutCredentials(Func<string, string> variableFor);
}

internal static class Credentials
{
    /// <summary>For each of a job's captured values, the copy to keep for replay, or null if the value itself may be kept.</summary>
    public static object?[] Withhold(IReadOnlyList<object?> captures)
    {
        var variables = new Dictionary<string, string>();
        return [.. captures.Select(captured => (captured as IHoldsCredentials)?.WithoutCredentials(VariableFor))];

        string VariableFor(string connectionString)
        {
            variables.TryAdd(connectionString, FormattableString.Invariant($"DRYADNET_CONNECTION_{variables.Count + 1}"));
            return variables[connectionString];
        }
    }
}
