namespace DryadNet;

/// <summary>f(a then b) equals f(a) then f(b), so Apply and Fork may call f on each partition.</summary>
[AttributeUsage(AttributeTargets.Method)]
public sealed class HomomorphicAttribute : Attribute;

/// <summary>Aggregate may regroup calls of this (T, T) => T method. It never reorders them.</summary>
[AttributeUsage(AttributeTargets.Method)]
public sealed class AssociativeAttribute : Attribute;

/// <summary>Whether a function's memory grows with its input, which decides what it is pipelined with.</summary>
[AttributeUsage(AttributeTargets.Method)]
public sealed class ResourceAttribute : Attribute
{
    /// <summary>Whether the function holds on to more as it reads more.</summary>
    public bool IsStateful { get; init; }
}
