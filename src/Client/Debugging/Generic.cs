using System.Reflection;

namespace DryadNet.Debugging;

/// <summary>Calls static methods whose type arguments are known only at run time. Their exceptions arrive as they are.</summary>
internal static class Generic
{
    public static object? Call(MethodInfo method, params object?[] arguments) =>
        method.Invoke(null, BindingFlags.DoNotWrapExceptions, null, arguments, null);

    public static object? Call(Type owner, string name, Type[] typeArguments, params object?[] arguments) =>
        Call(
            owner.GetMethod(name, BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic)!.MakeGenericMethod(typeArguments),
            arguments
        );
}
