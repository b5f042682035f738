namespace DryadNet.Storage;

/// <summary>The points between the steps of a commit. A process may die at any of them, so tests stop it at each.</summary>
internal static class CommitSteps
{
    public static AsyncLocal<Action<string>?> Observer { get; } = new();

    public static void Reach(string step) => Observer.Value?.Invoke(step);
}
