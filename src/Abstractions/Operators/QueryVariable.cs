namespace DryadNet.Operators;

/// <summary>Takes the place of a captured variable whose query had to be rewritten. Plans and messages call it by its name.</summary>
internal abstract class QueryVariable(string name)
{
    public string Name => name;
}
