namespace DryadNet.Vertex;

/// <summary>What an error says of the site in a stage's code at which it was thrown.</summary>
/// <param name="Operator">The user's operator with its lambda. Null if an exception there is not an operator's fault.</param>
/// <param name="FollowsSource">Whether it runs in the source's own loop, so that the source's current row is the one that it works on.</param>
internal readonly record struct StepInfo(string? Operator, bool FollowsSource);
