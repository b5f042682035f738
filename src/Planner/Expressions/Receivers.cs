using System.Reflection;
using System.Reflection.Emit;

namespace DryadNet.Planner.Expressions;

/// <summary>Tells from IL whether a method may change the struct that it is called on, as a getter that caches its value does.</summary>
internal static class Receivers
{
    public static bool MayChange(Type receiver, MethodInfo method) =>
        IsChangeable(receiver) && Stores(Implementation(receiver, method), []);

    public static bool IsImmutable(Type type) =>
        !type.IsValueType
        || type.IsPrimitive
        || type.IsEnum
        || Nullable.GetUnderlyingType(type) is not null
        || type.IsDefined(typeof(System.Runtime.CompilerServices.IsReadOnlyAttribute));

    private static bool IsChangeable(Type type) => !IsImmutable(type) && !type.IsFramework();

    private static MethodInfo Implementation(Type type, MethodInfo method) =>
        method.DeclaringType!.IsInterface && type.GetInterfaces().Contains(method.DeclaringType)
            ? type.GetInterfaceMap(method.DeclaringType) is var map && Array.IndexOf(map.InterfaceMethods, method) is >= 0 and int index
                ? map.TargetMethods[index]
                : method
            : Array.Find(type.GetMethods(), own => own.GetBaseDefinition() == method) ?? method;

    /// <summary>Whether it stores into any struct or through any reference, which need not be the receiver.</summary>
    private static bool Stores(MethodBase method, HashSet<MethodBase> seen) =>
        seen.Add(method)
        && Instruction.Decode(method) is { } body
        && body.Index()
            .Any(step =>
                step.Item.Code == OpCodes.Stobj
                || step.Item.Code.Name!.StartsWith("stind", StringComparison.Ordinal)
                || (step.Item.Code == OpCodes.Stfld && step.Item.Field(method).DeclaringType!.IsValueType)
                || (step.Item.Code == OpCodes.Initobj && !body[step.Index - 1].Code.Name!.StartsWith("ldloca", StringComparison.Ordinal))
                || (step.Item.IsCall && MayStore(step.Item.Method(method), seen))
            );

    private static bool MayStore(MethodBase callee, HashSet<MethodBase> seen) =>
        Array.Exists(callee.GetParameters(), parameter => parameter.ParameterType.IsByRef && !parameter.IsIn)
        || (!callee.IsStatic && IsChangeable(callee.DeclaringType!) && Stores(callee, seen));
}
