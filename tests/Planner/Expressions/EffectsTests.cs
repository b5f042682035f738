using System.Linq.Expressions;
using DryadNet.Planner.Expressions;

namespace DryadNet.Planner.Tests;

public sealed class EffectsTests
{
    /// <summary>The client tests pure conditions in a worker's stead, to tell how much of a sequence to upload.</summary>
    [Fact]
    public void WhatDiffersBetweenProcesses_IsNotPure()
    {
        Assert.False(IsPure((text, _) => text.GetHashCode(StringComparison.Ordinal)));
        Assert.False(IsPure((_, time) => time.ToLocalTime().Hour));
        Assert.False(IsPure((_, time) => time.ToUniversalTime().Hour));
        Assert.True(IsPure((text, time) => time.AddHours(text.IndexOf('a', StringComparison.Ordinal)).Hour));

        static bool IsPure(Expression<Func<string, DateTime, int>> lambda) => Effects.IsPure(lambda.Body);
    }
}
