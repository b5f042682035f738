namespace DryadNet.Vertex;

/// <summary>An operator as the user wrote it.</summary>
/// <param name="Operator">Its name and lambda.</param>
/// <param name="FollowsSource">Whether it runs in the source's own loop, so that the source's current row is the one that it works on.</param>
internal readonly record struct StepInfo(string Operator, bool FollowsSource);
