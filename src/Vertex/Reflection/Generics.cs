using System.Reflection;

namespace DryadNet.Vertex;

/// <summary>Uses generic code whose type arguments are known only at run time. What it throws arrives as it is.</summary>
internal static class Generics
{
    private const BindingFlags Constructors = BindingFlags.Instance | BindingFlags.Public | BindingFlags.DoNotWrapExceptions;

    public static TResult New<TResult>(Type definition, Type[] typeArguments, params object?[] arguments) =>
        (TResult)Activator.CreateInstance(definition.MakeGenericType(typeArguments), Constructors, null, arguments, null)!;

    /// <summary>Calls a static method.</summary>
    public static TResult Call<TResult>(Type owner, string method, Type[] typeArguments, params object?[] arguments) =>
        (TResult)Call(owner.GetMethod(method, TypeFacts.DeclaredStatic)!.MakeGenericMethod(typeArguments), arguments)!;

    public static object? Call(MethodInfo method, params object?[] arguments) =>
        method.Invoke(null, BindingFlags.DoNotWrapExceptions, null, arguments, null);
}
