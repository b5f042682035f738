namespace DryadNet.Planner.Translation;

/// <summary>Which captured variables the lambdas of a job set through <c>out</c> arguments, and which they only read. None may be both.</summary>
internal sealed class SharedVariables
{
    private readonly HashSet<CapturedValue> _written = [];
    private readonly HashSet<CapturedValue> _onlyRead = [];

    public void NoteWrites(Expression? node) => _written.UnionWith(OutVariables.Of(node));

    /// <summary>Whether its value can be taken before the job, which that of an out variable cannot. If so, it counts as read.</summary>
    public bool ReadsNow(Expression value)
    {
        if (value.Contains(node => node is CapturedValue captured && _written.Contains(captured)))
        {
            return false;
        }

        NoteReads(value, except: []);
        return true;
    }

    /// <summary>Refuses the lambda if it shares an out variable with one that was seen before.</summary>
    public void Check(LambdaExpression lambda)
    {
        NoteReads(lambda, except: OutVariables.In(lambda));
        if (_written.FirstOrDefault(_onlyRead.Contains) is { } shared)
        {
            throw new DryadPlanException(
                $"One lambda sets '{shared}' through an out argument and another reads it, but they need not run together. "
                    + $"Return the value from the lambda that sets it, as in new {{ Ok = int.TryParse(text, out {shared}), Value = {shared} }}."
            );
        }
    }

    private void NoteReads(Expression tree, HashSet<CapturedValue> except) =>
        tree.Replace(node => node is CapturedValue value && !except.Contains(value) && _onlyRead.Add(value) ? node : null);
}
